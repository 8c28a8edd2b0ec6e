"""Prints the HLO of a transformer's training step: transformer.py LAYERS. It needs JAX.

With 24 layers, and compressed, it is tests/data/transformer.hlo.gz.
"""

import sys
from typing import Any

import jax
import jax.numpy as jnp

BATCH, LENGTH, WIDTH, HEADS, WORDS = 8, 2048, 2048, 16, 32000
Tree = Any


@jax.named_scope("norm")
def norm(x: jax.Array, scale: jax.Array) -> jax.Array:
    return x * jax.lax.rsqrt(jnp.mean(x * x, axis=-1, keepdims=True) + 1e-6) * scale


@jax.named_scope("attention")
def attention(x: jax.Array, weights: Tree) -> jax.Array:
    q, k, v = ((x @ weights[name]).reshape(BATCH, LENGTH, HEADS, -1) for name in "qkv")
    scores = jnp.einsum("bqhd,bkhd->bhqk", q, k) * (WIDTH // HEADS) ** -0.5
    causal = jnp.where(jnp.tri(LENGTH, dtype=bool), scores, -jnp.inf)
    return (
        jnp.einsum("bhqk,bkhd->bqhd", jax.nn.softmax(causal), v).reshape(x.shape) @ weights["out"]
    )


@jax.named_scope("mlp")
def mlp(x: jax.Array, weights: Tree) -> jax.Array:
    return jax.nn.gelu(x @ weights["up"]) @ weights["down"]


def loss(params: Tree, tokens: jax.Array) -> jax.Array:
    with jax.named_scope("embed"):
        x = params["embedding"][tokens]
    for number, layer in enumerate(params["layers"]):
        with jax.named_scope(f"layer_{number}"):
            x = x + attention(norm(x, layer["scale"]), layer["attention"])
            x = x + mlp(x, layer["mlp"])
    with jax.named_scope("logits"):
        logits = jax.nn.log_softmax(x @ params["embedding"].T)
        return -jnp.take_along_axis(logits[:, :-1], tokens[:, 1:, None], axis=-1).mean()


def train_step(params: Tree, momentum: Tree, tokens: jax.Array) -> Tree:
    value, gradients = jax.value_and_grad(loss)(params, tokens)
    momentum = jax.tree.map(lambda old, gradient: 0.9 * old + gradient, momentum, gradients)
    return (
        value,
        jax.tree.map(lambda weight, step: weight - 1e-3 * step, params, momentum),
        momentum,
    )


def array(*sizes: int) -> jax.ShapeDtypeStruct:
    return jax.ShapeDtypeStruct(sizes, jnp.bfloat16)


def main() -> None:
    jax.config.update("jax_traceback_in_locations_limit", 0)  # No paths of this machine.
    layer = {
        "scale": array(WIDTH),
        "attention": {name: array(WIDTH, WIDTH) for name in ("q", "k", "v", "out")},
        "mlp": {"up": array(WIDTH, 4 * WIDTH), "down": array(4 * WIDTH, WIDTH)},
    }
    params = {"embedding": array(WORDS, WIDTH), "layers": [layer] * int(sys.argv[1])}
    tokens = jax.ShapeDtypeStruct((BATCH, LENGTH), jnp.int32)
    print(jax.jit(train_step).lower(params, params, tokens).as_text("hlo", debug_info=True))


if __name__ == "__main__":
    main()
