#!/usr/bin/env python3
"""Derives the math library's constants and minimax approximations. Needs mpmath.

Run it to rewrite constants.cc, which is beside it.
"""

import dataclasses
import pathlib
import textwrap

import mpmath as mp

GRID_POINTS = 400


@dataclasses.dataclass
class Format:
    width: int
    precision: int
    bias: int

    def pick(self, for_f32, for_f64):
        return for_f32 if self.width == 32 else for_f64

    def round(self, value, bits=None):
        with mp.workprec(bits or self.precision):
            return +mp.mpf(value)

    def spell(self, value):
        """The shortest decimal that reads back as the rounded value."""
        rounded = self.round(value)
        texts = (f"{float(rounded):.{digits}g}" for digits in range(1, 18))
        return repr(float(next(text for text in texts if self.round(text) == rounded)))

    def split(self, value, widths):
        """Numbers of these many bits whose sum is nearest `value`."""
        parts = []
        for bits in widths:
            parts.append(self.round(value - sum(parts), bits))
        return parts


def evaluate(coefficients, x):
    return mp.polyval(coefficients[::-1], x)


def alternating_peaks(errors, count):
    peaks = []
    for i, error in enumerate(errors):
        if not peaks or (error > 0) != (errors[peaks[-1]] > 0):
            peaks.append(i)
        elif abs(error) > abs(errors[peaks[-1]]):
            peaks[-1] = i
    while len(peaks) > count:
        peaks.pop(0 if abs(errors[peaks[0]]) < abs(errors[peaks[-1]]) else -1)
    return peaks


def remez(grid, values, weights, p_terms, q_terms=1):
    """The P / Q with Q(0) = 1 whose largest weighted error on the grid is least."""
    count = p_terms + q_terms
    nodes = [(2 * i + 1) * len(grid) // (2 * count + 1) for i in range(count)]
    q = [mp.mpf(1)]
    best = None
    for _ in range(12):
        for _ in range(1 if q_terms == 1 else 4):
            rows = [
                [grid[i] ** j for j in range(p_terms)]
                + [-values[i] * grid[i] ** j for j in range(1, q_terms)]
                + [(-1) ** row * evaluate(q, grid[i]) / weights[i]]
                for row, i in enumerate(nodes)
            ]
            solution = list(mp.lu_solve(mp.matrix(rows), mp.matrix([values[i] for i in nodes])))
            p, q = solution[:p_terms], [mp.mpf(1), *solution[p_terms:-1]]
        errors = [
            w * (evaluate(p, x) / evaluate(q, x) - y)
            for x, y, w in zip(grid, values, weights, strict=True)
        ]
        worst = max(map(abs, errors))
        if best is None or worst < best[2]:
            best = p, q, worst
        nodes = alternating_peaks(errors, count)
        if worst < 1.02 * abs(solution[-1]) or len(nodes) < count:
            break
    return best


def chebyshev_grid(low, high):
    angles = (mp.pi * (i + 0.5) / GRID_POINTS for i in range(GRID_POINTS))
    return [low + (high - low) * (1 - mp.cos(angle)) / 2 for angle in angles]


class Writer:
    """Collects the definitions for one format."""

    def __init__(self, form):
        self.form = form
        self.lines = []

    def constant(self, name, value, kind="FLOAT"):
        text = self.form.spell(value) if kind == "FLOAT" else value
        self.lines.append(f"def {name}() -> {kind} {{ {text} }}")

    def function(self, signature, terms):
        """`terms` joined into one expression; a line breaks only between two of them."""
        body = " ".join(term.replace(" ", "~") for term in terms)
        lines = textwrap.wrap(
            body, 98, initial_indent="  ", subsequent_indent="  ", break_on_hyphens=False
        )
        self.lines += [f"def {signature} {{", *(line.replace("~", " ") for line in lines), "}"]

    def horner(self, name, coefficients):
        texts = [self.form.spell(c) for c in coefficients]
        terms = [f"{text} + x * (" for text in texts[:-2]]
        terms.append(f"{texts[-2]} + x * {texts[-1]}" + ")" * (len(texts) - 2))
        self.function(f"{name}(x: FLOAT) -> FLOAT", terms)

    def note_error(self, error):
        self.lines.append(f"# Relative error of the result: 2^{float(mp.log(error, 2)):.1f}.")

    def polynomial(self, name, function, weight, interval, terms):
        """Fits the other coefficients again after rounding the first, which matters most."""
        grid = chebyshev_grid(*interval)
        values, weights = [function(x) for x in grid], [weight(x) for x in grid]
        terms = self.form.pick(*terms)
        first = self.form.round(remez(grid, values, weights, terms)[0][0])
        rest_values = [(y - first) / x for x, y in zip(grid, values, strict=True)]
        rest_weights = [w * x for x, w in zip(grid, weights, strict=True)]
        whole = remez(grid, values, weights, terms)[0]
        refitted = [first] + remez(grid, rest_values, rest_weights, terms - 1)[0]

        def error(p):
            p = [self.form.round(c) for c in p]
            return max(
                abs(w * (evaluate(p, x) - y)) for x, y, w in zip(grid, values, weights, strict=True)
            )

        best = min(whole, refitted, key=error)
        self.note_error(error(best))
        self.horner(name, best)

    def rational(self, name, function, grid, terms):
        values = [function(x) for x in grid]
        p, q, error = remez(grid, values, [1 / y for y in values], *self.form.pick(*terms))
        self.note_error(error)
        self.horner(name + "_numerator", p)
        self.horner(name + "_denominator", q)


def write_format(out):
    form = out.form
    fraction = form.precision - 1
    out.constant("word_bits", form.width, "UINT")
    out.constant("top_bit", form.width - 1, "UINT")
    out.constant("sign_mask", hex(1 << (form.width - 1)), "UINT")
    out.constant("fraction_bits", fraction, "UINT")
    out.constant("fraction_mask", hex((1 << fraction) - 1), "UINT")
    out.constant("hidden_bit", hex(1 << fraction), "UINT")
    dropped = (form.precision + 1) // 2
    out.constant("upper_half_mask", hex((1 << form.width) - (1 << dropped)), "UINT")
    out.constant("upper_half_rounder", hex(1 << (dropped - 1)), "UINT")
    out.constant("epsilon", mp.ldexp(1, -fraction))
    out.constant("least_normal", mp.ldexp(1, 1 - form.bias))
    out.constant("greatest_with_normal_reciprocal", mp.ldexp(1, form.bias - 1))
    out.constant("denormal_boost", mp.ldexp(1, form.precision))
    out.constant("denormal_boost_exponent", form.precision)
    out.constant("word_reciprocal", mp.ldexp(1, -form.width))
    out.lines.append("# A whole number's bits stand for it times 2^(exponent field - this).")
    out.constant("integer_bias", form.bias + fraction, "UINT")
    out.lines.append(
        "# Adding one of these rounds to a whole number, and leaves it in the low bits."
    )
    out.constant("rounder", 3 << (fraction - 1))
    out.constant("rounder_with_bias", (3 << (fraction - 1)) + form.bias)
    out.constant("rounder_with_two_biases", (3 << (fraction - 1)) + 2 * form.bias)


def write_exponentials(out):
    form = out.form
    ln2 = mp.log(2)
    out.constant("ln2", ln2)
    out.constant("log2e", 1 / ln2)
    high, low = form.split(ln2, [form.pick(16, 42), form.precision])
    out.constant("ln2_high", high)
    out.constant("ln2_low", low)
    out.constant("exp_limit", form.pick(105, 747))
    out.constant("exp2_limit", form.pick(152, 1077))
    out.constant("expm1_lowest", form.pick(-20, -40))
    out.constant("expm1_highest", form.pick(89, 710))
    out.constant("tanh_limit", form.pick(10, 20))
    half = ln2 / 2 + 0.001
    out.polynomial(
        "exp_tail",
        lambda r: (mp.expm1(r) - r) / r**2,
        lambda r: r**2 / abs(mp.expm1(r)),
        (-half, half),
        (5, 11),
    )
    out.polynomial(
        "exp2_tail", lambda r: (2**r - 1) / r, lambda r: abs(r) / 2**r, (-0.5, 0.5), (6, 11)
    )
    out.polynomial(
        "sinh_tail",
        lambda z: (mp.sinh(mp.sqrt(z)) / mp.sqrt(z) - 1) / z,
        lambda z: z,
        (0, 1),
        (3, 7),
    )


def write_logarithms(out):
    root = mp.sqrt(2)
    fraction = out.form.precision - 1
    root_half_bits = ((out.form.bias - 2) << fraction) + int(mp.ldexp(root, fraction))
    out.constant("root_half_bits", hex(root_half_bits), "UINT")
    out.polynomial(
        "log_tail",
        lambda f: (mp.log1p(f) - f) / f**2,
        lambda f: f**2 / abs(mp.log1p(f)),
        (1 / root - 1, root - 1),
        (8, 20),
    )
    out.constant("two_thirds", mp.mpf(2) / 3)
    out.constant("two_thirds_low", mp.mpf(2) / 3 - out.form.round(mp.mpf(2) / 3))
    out.polynomial(
        "atanh_tail",
        lambda z: 2 * (mp.atanh(mp.sqrt(z)) / mp.sqrt(z) - 1 - z / 3) / z**2,
        lambda z: z**2 / 2,
        (0, ((root - 1) / (root + 1)) ** 2),
        (3, 7),
    )


def write_error_functions(out):
    limit = mp.mpf(out.form.pick(3.92, 5.93))
    out.constant("erf_limit", limit)
    out.rational(
        "erf",
        lambda z: mp.erf(mp.sqrt(z)) / mp.sqrt(z),
        chebyshev_grid(0, limit**2),
        ((6, 6), (13, 13)),
    )
    limit = mp.mpf(out.form.pick(10.25, 27.5))
    out.constant("erfc_limit", limit)
    # The function changes fastest near 0.
    grid = [3 * t / (1 - t) for t in chebyshev_grid(0, limit / (limit + 3))]
    out.rational("erfc", lambda x: mp.erfc(x) * mp.exp(x * x), grid, ((5, 6), (10, 11)))


def write_trigonometry(out):
    form = out.form
    out.constant("two_over_pi", 2 / mp.pi)
    for i, part in enumerate(form.split(mp.pi / 2, [form.precision] * 3)):
        out.constant(f"half_pi_{i}", part)
    # Their products with the number of quadrants are exact, below the limit.
    short = form.pick(12, 30)
    for i, part in enumerate(form.split(mp.pi / 2, [short] * 4 + [form.precision])):
        out.constant(f"short_half_pi_{i}", part)
    out.constant("angle_limit", form.pick(6000, 1e7))
    out.constant("angle_limit_fused", form.pick(1e5, 1e9))
    out.constant("quarter_pi_word", hex(int(mp.nint(mp.ldexp(mp.pi / 4, form.width)))), "UINT")
    with mp.workprec(2000):
        count = form.pick(8, 20)
        words = [int(mp.ldexp(2 / mp.pi, form.width * i)) % (1 << form.width) for i in range(count)]
    terms = [f"select(i == {i}, {word:#x}," for i, word in enumerate(words) if i > 0]
    out.function("two_over_pi_word(i: UINT) -> UINT", [*terms, "0" + ")" * len(terms)])

    quadrant = (0, (mp.pi / 4 + 0.02) ** 2)
    out.polynomial(
        "sin_tail", lambda z: (mp.sinc(mp.sqrt(z)) - 1) / z, lambda z: z, quadrant, (3, 6)
    )
    out.polynomial(
        "cos_tail", lambda z: (mp.cos(mp.sqrt(z)) - 1) / z, lambda z: z, quadrant, (4, 7)
    )
    out.polynomial(
        "asin_tail",
        lambda z: (mp.asin(mp.sqrt(z)) / mp.sqrt(z) - 1) / z,
        lambda z: z,
        (0, 0.25),
        (5, 12),
    )
    out.polynomial(
        "atan_tail",
        lambda z: (mp.atan(mp.sqrt(z)) / mp.sqrt(z) - 1) / z,
        lambda z: z,
        (0, 1),
        (8, 20),
    )


def main():
    mp.mp.prec = 300
    text = "// Written by derive_constants.py.\n\n"
    text += '#include "transform/legalize/math/sources.h"\n\nnamespace codegen::legalize {\n'
    for form in Format(32, 24, 127), Format(64, 53, 1023):
        out = Writer(form)
        for write in (
            write_format,
            write_exponentials,
            write_logarithms,
            write_error_functions,
            write_trigonometry,
        ):
            write(out)
        body = "\n".join(out.lines)
        text += f'\nconst std::string_view kF{form.width}Constants = R"(\n{body}\n)";\n'
    text += "\n}  // namespace codegen::legalize\n"
    pathlib.Path(__file__).with_name("constants.cc").write_text(text)


if __name__ == "__main__":
    main()
