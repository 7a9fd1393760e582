"""A document as a LaTeX file that needs only a basic TeX installation."""

import unicodedata

from separatrix.views.text import broken, printable
from separatrix.views.wide_tables import GAP, LINE, WRAPPED, text_width
from separatrix.views.worked.document import Block, Display, Document, Heading, Math, Sentence, Table
from separatrix.views.worked.table_parts import column_widths, table_parts
from separatrix.views.worked.tex_math import Dialect

CODE_WIDTH = 6.3  # Of [U+4E2D] in small type.
MAX_UNBROKEN_ROWS = 10

_PREAMBLE = r"""\documentclass[11pt]{article}
\usepackage[margin=2.2cm]{geometry}
\usepackage{amsmath,array,longtable}
\setlength{\parindent}{0pt}
\setlength{\parskip}{0.6em}
\renewcommand{\arraystretch}{1.7}
\setcounter{LTchunksize}{2000} % Columns line up after a single run.
\newcommand{\step}[1]{{\raggedright\leftskip=2em\hangindent=2em\lineskip=6pt\lineskiplimit=6pt
  $\displaystyle #1$\par\smallskip}}
\sloppy
"""
_ESCAPES = str.maketrans(
    {character: "\\" + character for character in "#%&_{}"}
    | {"\\": r"\textbackslash{}", "^": r"\^{}", "~": r"\~{}", "$": r"{\upshape\char36}", "|": r"\textbar{}"}
    | {"<": r"\textless{}", ">": r"\textgreater{}", '"': r"\texttt{\char34}", "`": r"\texttt{\char18}"}
    # After a line break in a table, a bare [ or * would be read as an option.
    | {"[": "{[}", "]": "{]}", "*": "{*}"}
)
_ACCENTS = dict(
    zip("\u0300\u0301\u0302\u0303\u0304\u0306\u0307\u0308\u030a\u030b\u030c\u0327", "`'^~=u.\"rHvc", strict=True)
)
_OGONEK = "\u0328"
_T1_LETTERS = {"ð": "dh", "Ð": "DH", "þ": "th", "Þ": "TH", "đ": "dj", "Đ": "DJ"}
_KNOWN_TO_PDFTEX = frozenset("ßæÆœŒøØłŁı¡¿£€°µ±×÷§©®²³¹½¼¾–—‘’“”…\u00a0")
_SYMBOLS = {"·": r"\cdot", "≥": r"\ge", "≤": r"\le", "−": "-", "λ": r"\lambda", "ς": r"\varsigma", "ο": "o"}
_SYMBOLS |= {letter: "\\" + unicodedata.name(letter).split()[-1].lower() for letter in "αβγδεζηθικμνξπρστυφχψω"}
_SYMBOLS |= {letter: "\\" + unicodedata.name(letter).split()[-1].title() for letter in "ΓΔΘΞΠΣΦΨΩ"}


def to_latex(document: Document) -> str:
    body = "\n\n".join([rf"\section*{{{_escaped(document.title)}}}", *map(_block, document.blocks)])
    return f"{_PREAMBLE}{_declarations(body)}\\begin{{document}}\n\n{body}\n\n\\end{{document}}\n"


def _block(block: Block) -> str:
    match block:
        case Heading():
            return rf"\subsection*{{{_escaped(block.text)}}}"
        case Sentence():
            return _sentence(block)
        case Display():
            return "\n".join(rf"\step{{{_math(line)}}}" for line in block.lines)
        case Table():
            return "\n\n".join(map(_table, table_parts(block, _width)))


def _table(table: Table) -> str:
    header, *rows = (" & ".join(_sentence(c, WRAPPED) for c in row) + r" \\" for row in (table.header, *table.rows))
    formats = _column_formats(table)
    body = "\n".join([f"{{{formats}}}", rf"\hline {header} \hline", *rows, r"\hline"])
    if len(rows) > MAX_UNBROKEN_ROWS or formats.strip("l"):  # Rows that wrap may fill a page too.
        return f"\\begin{{longtable}}{body}\n\\end{{longtable}}"
    return f"\\begin{{center}}\\begin{{tabular}}{body}\n\\end{{tabular}}\\end{{center}}"


def _column_formats(table: Table) -> str:
    """Natural widths where they fit the page; otherwise the widest columns wrap."""
    ranges = column_widths(table, _width)
    for cap in range(LINE, 0, -1):
        widths = [max(least, min(natural, cap)) for least, natural in ranges]
        if sum(widths) + GAP * len(widths) <= LINE:
            break
    return "".join(
        "l" if width == natural else rf">{{\raggedright\arraybackslash}}p{{{width / LINE:.3f}\linewidth}}"
        for width, (_, natural) in zip(widths, ranges, strict=True)
    )


def _width(text: str) -> float:
    """A character that pdfLaTeX lacks is printed as its code."""
    lacking = [each for each in text if each not in _KNOWN_TO_PDFTEX and not each.isascii() and "[U+" in _drawn(each)]
    return text_width(text) + sum(CODE_WIDTH - text_width(each) for each in lacking)


def _sentence(sentence: Sentence, room: float = LINE / 2) -> str:
    """``room`` is the widest that a piece of a name may be, as TeX itself would not break one."""
    return "".join(_words(p, room) if isinstance(p, str) else f"${_math(p, room)}$" for p in sentence.parts)


def _words(text: str, room: float) -> str:
    return " ".join(r"\allowbreak{}".join(map(_escaped, broken(word, room, _width))) for word in text.split(" "))


def _math(math: Math, room: float = LINE / 2) -> str:
    def name(text: str) -> str:
        return r"\allowbreak".join(rf"\text{{{_escaped(piece)}}}" for piece in broken(text, room, _width))

    # TeX breaks a formula at signs, but not at the commas of a long vector.
    return Dialect(name=name, spellings={",": r",\allowbreak "}).write(math)


def _escaped(text: str) -> str:
    return unicodedata.normalize("NFC", printable(text)).translate(_ESCAPES).replace("--", "-{}-{}")


def _declarations(body: str) -> str:
    """Teach pdfLaTeX each character outside ASCII, so that it never stops at one. The text itself stays as typed."""
    unknown = sorted(character for character in set(body) - _KNOWN_TO_PDFTEX if not character.isascii())
    lines = [rf"\DeclareUnicodeCharacter{{{ord(character):04X}}}{{{_drawn(character)}}}" for character in unknown]
    return "\n".join([r"\ifdefined\DeclareUnicodeCharacter", *lines, "\\fi\n"]) if lines else ""


def _drawn(character: str) -> str:
    if character in _SYMBOLS:
        return rf"\ensuremath{{{_SYMBOLS[character]}}}"
    letter, *marks = list(unicodedata.normalize("NFD", character))
    if letter.isascii() and letter.isalpha() and len(marks) == 1 and marks[0] in _ACCENTS:
        return rf"\{_ACCENTS[marks[0]]}{{{letter}}}"
    if marks == [_OGONEK] or character in _T1_LETTERS:
        command = rf"k{{{letter}}}" if marks else _T1_LETTERS[character]
        return rf"{{\fontencoding{{T1}}\selectfont\{command}}}"
    return rf"\texttt{{\scriptsize[U+{ord(character):04X}]}}"
