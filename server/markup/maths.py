"""LaTeX as MathML, which browsers typeset with no script."""

import html
import re
from xml.etree import ElementTree

import nh3
from latex2mathml.converter import convert_to_element

_LONGEST = 5000
# A few nested macros could grow without bound.
_DEFINES = re.compile(r"\\(def|newcommand|newenvironment|DeclareMathOperator)(?![a-zA-Z])")
_COMMAND = re.compile(r"\\[a-zA-Z]")
_TAGS = """math mi mn mo ms mtext mspace mrow mfrac msqrt mroot mstyle mpadded mphantom menclose msub msup msubsup
    munder mover munderover mtable mtr mtd"""
_ATTRIBUTES = """display displaystyle scriptlevel mathvariant mathsize stretchy fence form separator accent accentunder
    largeop movablelimits lspace rspace minsize maxsize linethickness width height depth columnalign notation"""
_CLEANER = nh3.Cleaner(tags=set(_TAGS.split()), attributes={"*": set(_ATTRIBUTES.split())})


def mathml(latex: str, *, block: bool) -> str | None:
    """None if the formula can't be read."""
    if len(latex) > _LONGEST or _DEFINES.search(latex):
        return None
    try:
        formula = convert_to_element(latex, display="block" if block else "inline")
    except Exception:  # its errors share no base, and some mistakes end in an IndexError or a StopIteration
        return None
    for element in formula.iter():
        if element.text:
            if element.tag != "mtext" and _COMMAND.match(element.text):  # it passes on commands that it doesn't know
                return None
            element.text = html.unescape(element.text)  # it writes symbols as entities, and words as they were typed
    return _CLEANER.clean(ElementTree.tostring(formula, encoding="unicode"))
