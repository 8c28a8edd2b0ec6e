"""Times the slowest plan to resize a parameter, as a ratio to XLA's time to parse the module.

  plan_resize.py FILE... --oracle COMMAND [--bin FOLDER]

`COMMAND time FILE` must print JSON whose "parse" is XLA's time in seconds.
"""

from timing import answer_of, parser_with_oracle


def main() -> None:
    args = parser_with_oracle(__doc__).parse_args()
    print(f"{'module':32} {'steps':>7} {'plan ms':>8} {'parse ms':>9} {'ratio':>6}")
    for path in args.files:
        plan = answer_of(args.bin / "plan_resize", path)
        parse = answer_of(*args.oracle, "time", path)["parse"]
        print(
            f"{path.name:32} {plan.get('steps', 0):7} {plan['seconds'] * 1000:8.0f}"
            f" {parse * 1000:9.0f} {plan['seconds'] / parse:6.2f}"
        )


if __name__ == "__main__":
    main()
