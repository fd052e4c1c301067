"""A diagnosis for a notebook: the leading answers in full, and the whole text behind a fold. Every value is escaped."""

from __future__ import annotations

from collections.abc import Iterable
from html import escape

from .diagnosis import Diagnosis, Evidence, Finding, Fix, NextCheck

# No colour of text or background is set, so that it suits any theme.
BOX = "border-left: 4px solid #d9822b; padding: 0.1em 1em; max-width: 60em"
BLOCK = "white-space: pre-wrap; padding: 0.4em 0.6em; margin: 0.3em 0; background: rgba(128, 128, 128, 0.15)"


def render(diagnosis: Diagnosis) -> str:
    whole = _block(diagnosis.text())
    if diagnosis.findings:
        first = diagnosis.findings[0]
        rivals = [
            it for it in diagnosis.findings[1:] if it.failure == first.failure and it.confidence == first.confidence
        ]
        checks = _list("To settle it", "ul", map(_advice, diagnosis.next_checks))
        answers = "".join(map(_finding, [first, *rivals]))
        whole = f"{answers}{checks}<details><summary>The whole diagnosis</summary>{whole}</details>"
    # MathJax would take a pair of dollar signs for a formula.
    return f'<div class="gputriage tex2jax_ignore mathjax_ignore" style="{BOX}">{whole}</div>'


def _finding(finding: Finding) -> str:
    url = finding.problem.url if finding.problem else ""
    link = f' <a href="{escape(url)}" target="_blank" rel="noopener">A known problem.</a>'
    return (
        f"<p><b>gputriage, {escape(finding.confidence)}: {_prose(finding.title)}</b> <code>{escape(finding.cause)}</code></p>"
        f"<p>{_prose(finding.explanation)}{link if url.startswith('https://') else ''}</p>"
        + _list("Evidence", "ul", _statements(finding.evidence))
        + _list("Against it", "ul", _statements(finding.against))
        + _list("Fix", "ol", map(_advice, finding.fixes))
    )


def _statements(evidence: list[Evidence]) -> Iterable[str]:
    return map(_prose, dict.fromkeys(item.says for item in evidence))


def _advice(advice: Fix | NextCheck) -> str:
    return _prose(advice.text) + (_block(advice.command) if advice.command else "")


def _list(heading: str, tag: str, items: Iterable[str]) -> str:
    listed = "".join(f"<li>{item}</li>" for item in items)
    return f"<p><b>{heading}</b></p><{tag}>{listed}</{tag}>" if listed else ""


def _block(text: str) -> str:
    return f'<pre style="{BLOCK}">{escape(text.rstrip())}</pre>'


def _prose(text: str) -> str:
    parts = escape(text).split("`")
    return "".join(f"<code>{part}</code>" if index % 2 else part for index, part in enumerate(parts))
