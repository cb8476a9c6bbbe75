"""A result as a notebook shows it: the answer, the table of scores, the pictures and the other findings."""

import base64
from typing import Any

from jinja2 import Environment

from study.evaluation.scorecard import Scorecard
from study.results.findings import sheet_caption
from study.results.score_table import score_tables

_TEMPLATE = """\
<div class="tex2jax_ignore mathjax_ignore">
<p><strong>{{ answer.text }}</strong></p>
{% for one in findings if one.is_warning %}<p><strong>Warning:</strong> {{ one.text }}</p>{% endfor %}
{% for headings, rows in tables %}<table class="dataframe">
<thead><tr>{% for heading in headings %}<th>{{ heading }}</th>{% endfor %}</tr></thead>
<tbody>{% for row in rows %}
<tr>{% for cell in row %}<td>{{ "-" if cell is none else cell }}</td>{% endfor %}</tr>{% endfor %}
</tbody></table>{% endfor %}
{% if sheet %}<p><img src="data:image/png;base64,{{ sheet }}" alt="{{ caption }}" style="max-width: 100%">
<br><small>{{ caption }}</small></p>{% endif %}
{% for one in findings if not one.is_warning %}<p>{{ one.text }}</p>{% endfor %}
</div>"""


def result_html(card: Scorecard, findings: list[dict[str, Any]], sheet: bytes) -> str:
    return (
        Environment(autoescape=True)
        .from_string(_TEMPLATE)
        .render(
            answer=findings[0],
            findings=findings[1:],
            tables=score_tables(card),
            sheet=base64.b64encode(sheet).decode(),
            caption=sheet_caption(card.config),
        )
    )
