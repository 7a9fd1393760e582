"""``separatrix solve``: worked solutions. It loads neither Numba, scikit-learn nor SymPy, so it answers at once."""

import sys
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from enum import StrEnum
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer

from separatrix.cli.flags import Text, Texts, given, panel, with_groups
from separatrix.cli.output import output_file
from separatrix.cli.reading import Reading
from separatrix.cli.target import Target
from separatrix.cli.visuals import PAGES, PlotColumns, PlotFile, ReportFile, Visuals, typed_columns

if TYPE_CHECKING:
    from separatrix.exact.notebook import Displayed
    from separatrix.kernels import Kernel

solve = typer.Typer(help="Work a small problem out in exact fractions, step by step.")

Data = Annotated[str, typer.Argument(metavar="DATA", help="A small table, or - for standard input.")]

_flag, _kernel_flag, _output_flag = panel("Options"), panel("Kernel (linear unless given)"), panel("Output")


class Format(StrEnum):
    text = "text"
    markdown = "markdown"
    latex = "latex"
    json = "json"
    html = "html"


_SUFFIXES = {".md": Format.markdown, ".tex": Format.latex, ".json": Format.json} | dict.fromkeys(PAGES, Format.html)


@dataclass(frozen=True)
class Output:
    format: Annotated[Format | None, _output_flag("--format", None, "By default, text.", case_sensitive=False)] = None
    path: Annotated[
        Path | None,
        _output_flag("--output -o", "FILE", "Write to a file; .md, .tex, .json and .html imply the format."),
    ] = None
    plot: PlotFile = None
    plot_columns: PlotColumns = None
    report: ReportFile = None

    def write(self, result: "Displayed", inputs: Iterable[str] = (), names: Sequence[str] = ()) -> None:
        """``names`` are the columns that a figure may show."""
        format = self.format or _SUFFIXES.get(self.path.suffix.lower() if self.path else "", Format.text)
        columns = typed_columns(self.plot_columns, names, is_drawn=bool(self.plot or self.report or format == "html"))
        visuals = Visuals(self.plot, self.report, inputs=inputs, output=self.path)
        if visuals or format is Format.html:
            from separatrix.views.figures.panels import solution_panels
            from separatrix.views.html.solution import solution_page

            panels = solution_panels(result, columns)
            if self.plot and not panels:
                raise ValueError("There are no rows to draw; to see a kernel at work, use solve svm with --plot.")
            visuals.write(panels, lambda: solution_page(result, panels))
        text = visuals.rendered(solution_page(result, panels)) if format is Format.html else result.render(format)
        if self.path:
            with output_file(self.path, inputs) as stream:
                stream.write(text.encode())
            return
        sys.stdout.write(text)


@dataclass(frozen=True)
class KernelFlags:
    feature_map: Annotated[Text, _kernel_flag("--feature-map", "FORMULAS", 'Features, such as "x1, x1*x2".')] = None
    kernel: Annotated[Text, _kernel_flag("--kernel", "KERNEL", 'linear, poly, rbf, or a formula: "(1 + x.z)^2".')] = (
        None
    )
    degree: Annotated[int | None, _kernel_flag("--degree", "N", "Of poly, (gamma x.z + coef0)^degree; 3.")] = None
    gamma: Annotated[Text, _kernel_flag("--gamma", "NUMBER", "Of poly, or of rbf, exp(-gamma |x - z|^2); 1.")] = None
    sigma: Annotated[Text, _kernel_flag("--sigma", "NUMBER", "Of rbf, in place of gamma = 1/(2 sigma^2).")] = None
    coef0: Annotated[Text, _kernel_flag("--coef0", "NUMBER", "Of poly; 1.")] = None

    def build(self) -> "Kernel":
        from separatrix.exact.kernel_trick import read_kernel
        from separatrix.kernels import FeatureMap

        flags = given(self)
        if self.feature_map is not None:
            if len(flags) > 1:
                raise ValueError("--feature-map fixes the kernel; leave out --kernel and its numbers.")
            return FeatureMap(self.feature_map)
        name = flags.pop("kernel", "rbf" if self.sigma is not None else "poly" if flags else "linear")
        if named := _named_kernel(name.strip().lower(), flags):
            return named
        if flags:
            raise ValueError(f"--{next(iter(flags))} belongs to a named kernel, such as poly or rbf; leave it out.")
        return read_kernel(name)


def _named_kernel(name: str, flags: dict[str, Any]) -> "Kernel | None":
    from separatrix.exact.inputs import as_fraction, plain
    from separatrix.kernels import RBF, Laplacian, Linear, Polynomial, Sigmoid

    kinds: dict[str, type[Kernel]] = {"linear": Linear, "poly": Polynomial, "polynomial": Polynomial}
    kinds |= {"rbf": RBF, "gaussian": RBF, "laplacian": Laplacian, "sigmoid": Sigmoid}
    if name not in kinds:
        return None
    kernel = kinds[name]()
    numbers = {flag: value if (n := as_fraction(value)) is None else n for flag, value in flags.items()}
    if isinstance(kernel, RBF) and "sigma" in numbers:
        sigma = numbers.pop("sigma")
        if "gamma" in numbers or isinstance(sigma, str) or sigma <= 0:
            raise ValueError("--sigma needs a positive number, and no --gamma beside it: gamma is 1/(2 sigma^2).")
        numbers["gamma"] = 1 / (2 * sigma**2)
    for flag in numbers.keys() - kernel.get_params().keys():
        owner = "rbf" if flag == "sigma" else "poly"
        raise ValueError(f"--{flag} belongs to --kernel {owner}; leave it out, or choose that kernel.")
    return kernel.set_params(**{flag: plain(value) for flag, value in numbers.items()})


@dataclass(frozen=True)
class Counting:
    """The flags that say how to learn from rows."""

    alpha: Annotated[str, _flag("--alpha", "N", "The pseudo-count of every value, or by value: 1=1,0=0.")] = "1"
    prior_alpha: Annotated[str, _flag("--prior-alpha", "N", "The pseudo-count of every class.")] = "0"
    variance: Annotated[str, _flag("--variance", "KIND", "per_class or pooled, for Gaussian columns.")] = "per_class"
    ddof: Annotated[int, _flag("--ddof", "N", "1 divides a variance by n - 1.")] = 0


@solve.command("nb")
@with_groups
def naive_bayes(
    data: Annotated[
        Text, typer.Argument(metavar="DATA", help="A small table, or - for standard input. None with --given.")
    ] = None,
    query: Annotated[
        Texts,
        _flag("--query -q", "COL=VALUE,...", "The row or sentence to classify; or label the last row ?. Repeatable."),
    ] = None,
    target: Target = None,
    probabilities: Annotated[
        Texts, _flag("--given", "FILE|TEXT", 'Probabilities in place of rows: "P(free | spam) = 0.8". Repeatable.')
    ] = None,
    prior: Annotated[Text, _flag("--prior", "LABEL=P,...", "Given priors, as in spam=0.4,ham=0.6; or equal.")] = None,
    family: Annotated[
        Texts,
        _flag(
            "--family",
            "[COL=]NAME",
            "categorical, bernoulli, gaussian, counts or text, for one column or all. Repeatable.",
        ),
    ] = None,
    *,
    counting: Counting,
    output: Output,
    reading: Reading,
) -> None:
    """Naive Bayes from rows, sentences or given probabilities: priors, likelihoods, posterior, logistic form."""
    from separatrix.cli.solve_bayes import from_probabilities, from_rows
    from separatrix.cli.solve_given import is_file

    if (data is None) == (not probabilities):
        raise ValueError("Give either a table of rows as DATA, or probabilities with --given.")
    if data is not None:
        solution = from_rows(data, target, query or [], family or [], prior, reading, **vars(counting))
    elif counting != Counting():
        raise ValueError(
            "Given probabilities are not counted, so --alpha, --prior-alpha, --variance and --ddof do not apply."
        )
    else:
        solution = from_probabilities(probabilities or [], target, query or [], family or [], prior, reading)
    inputs = [data] if data else list(filter(is_file, probabilities or []))
    output.write(solution, inputs, [part.name for part in solution.parts])


@solve.command("svm")
@with_groups
def svm(
    data: Data,
    target: Target = None,
    cost: Annotated[str, _flag("-C", "NUMBER", "The cost of slack; inf is a hard margin.")] = "inf",
    add: Annotated[Text, _flag("--add", "DATA", "More points: say whether they move the boundary.")] = None,
    positive: Annotated[Text, _flag("--positive", "LABEL", "The class with y = +1; by default the later.")] = None,
    query: Annotated[Texts, _flag("--query -q", "COL=VALUE,...", "A new point to classify. Repeatable.")] = None,
    leave_one_out: Annotated[
        bool, _flag("--leave-one-out --loo", None, "Find the leave-one-out error and its bound.")
    ] = False,
    *,
    kernel: KernelFlags,
    output: Output,
    reading: Reading,
) -> None:
    """A support vector machine: w, b, multipliers, margin and boundary, with the proof."""
    from separatrix import exact
    from separatrix.cli.solve_input import read_examples, read_more, read_points
    from separatrix.exact.margin_problem import MAX_ROWS

    chosen = kernel.build()
    examples = read_examples(data, target, reading, MAX_ROWS)
    more = None if add is None else read_more(add, examples, reading, MAX_ROWS)
    if positive is None and set(examples.labels) == {"+", "-"}:
        positive = "+"  # It sorts first, but nobody means it as the negative class.
    label = None if positive is None else examples.label_for(positive)
    solution = exact.svm(
        examples.numbers(),
        examples.labels,
        kernel=chosen,
        C=cost,
        positive=label,
        query=read_points(query or [], examples) or None,
        leave_one_out=leave_one_out,
    )
    output.write(
        solution.add(more.numbers(), more.labels) if more else solution, [data, add or data], examples.grid.names
    )


@solve.command("kernel")
@with_groups
def kernel_trick(
    formula: Annotated[
        Text,
        typer.Argument(
            metavar="FORMULA", help='Such as "min(x, z)". Put --kernel before one that starts with a minus.'
        ),
    ] = None,
    columns: Annotated[int, _flag("--columns", "N", "How many coordinates a point has, for --kernel.", min=1)] = 2,
    domain: Annotated[
        Text, _flag("--domain", "SET", 'Where each coordinate lies: real, positive, nonnegative, or as in "[0, 1]".')
    ] = None,
    *,
    kernel: KernelFlags,
    output: Output,
) -> None:
    """Is this a kernel? Also the kernel of a feature map, or the feature map of a polynomial kernel."""
    from separatrix.exact.domain import read_domain
    from separatrix.exact.factoring import NoFeatureMapError
    from separatrix.exact.kernel_trick import formula_without_features, written_out
    from separatrix.exact.kernel_verdict import kernel as judged

    if formula is not None and kernel.kernel is not None:
        raise ValueError("Give the formula once, with or without --kernel; put quotes round it if it has spaces.")
    kernel = kernel if formula is None else replace(kernel, kernel=formula)
    if not given(kernel):
        raise ValueError('Give a feature map or a kernel, as in --feature-map "x1, x1*x2" or --kernel "min(x, z)".')
    if domain is not None:
        read_domain(domain)  # A feature map holds on every domain, but a mistyped one is still a mistake.
    try:
        built = kernel.build()
    except NoFeatureMapError:
        output.write(judged(kernel.kernel or "", domain=domain, columns=columns))
        return
    text = formula_without_features(built, columns)
    output.write(written_out(built, columns) if text is None else judged(text, domain=domain, columns=columns))
