"""A training step that needs far more memory than its model. docs/memory.md finds out why.

XLA_FLAGS="--xla_dump_to=dump --xla_dump_hlo_pass_re=.*" python3 wasteful_step.py [--mended]
"""

import sys

import jax
import jax.numpy as jnp

LAYERS, BATCH, LENGTH, HEADS, WIDTH = 12, 4, 1024, 8, 512
MENDED = "--mended" in sys.argv
Weights = dict[str, jax.Array]


@jax.named_scope("attention")
def attention(x: jax.Array, weights: Weights) -> jax.Array:
    q, k, v = jnp.split((x @ weights["qkv"]).reshape(BATCH, LENGTH, HEADS, -1), 3, axis=-1)
    scores = jnp.einsum("bqhd,bkhd->bhqk", q, k)
    shares = jax.nn.softmax(scores)
    return jnp.einsum("bhqk,bkhd->bqhd", shares, v).reshape(x.shape)


@jax.named_scope("mlp")
def mlp(x: jax.Array, weights: Weights) -> jax.Array:
    return jnp.tanh(x @ weights["up"]) @ weights["down"]


def layer(x: jax.Array, weights: Weights) -> tuple[jax.Array, None]:
    x = x + attention(x, weights)
    return x + mlp(x, weights), None


def loss(params: Weights, batch: jax.Array) -> jax.Array:
    x, _ = jax.lax.scan(jax.checkpoint(layer) if MENDED else layer, batch, params)
    return jnp.mean(x**2)


def train_step(params: Weights, batch: jax.Array) -> Weights:
    return jax.tree.map(lambda p, g: p - 0.01 * g, params, jax.grad(loss)(params, batch))


def array(*sizes: int) -> jax.ShapeDtypeStruct:
    return jax.ShapeDtypeStruct(sizes, jnp.float32)


params = {
    "qkv": array(LAYERS, WIDTH, 3 * WIDTH),
    "up": array(LAYERS, WIDTH, 4 * WIDTH),
    "down": array(LAYERS, 4 * WIDTH, WIDTH),
}
# It is only compiled, so it needs none of that memory here.
step = jax.jit(train_step, donate_argnums=(0,) if MENDED else ())
print(step.lower(params, array(BATCH, LENGTH, WIDTH)).compile().memory_analysis())
