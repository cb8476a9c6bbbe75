{% set loaded = 'Best 100 until you load more. ' if is_large else '' %}
name: Overview
mode: CHART
sections:
  {% for title, params in parallels.items() %}
  - name: {{ (loaded ~ title) | tojson }}
    cardHeight: 300
    charts:
      - {type: PARALLEL, selectedParams: {{ params | tojson }}, selectedMetrics: [validation_rate], showAllRuns: {{ (not is_large) | tojson }}}
  {% if loop.first %}
  - name: Ten best, the best last
    cardHeight: 580
    charts:
      - {type: IMAGE, imageKeys: [{{ image }}], step: 0, showRunParams: false}
  {% if others %}
  - name: {{ loaded }}Rate against quality
    columns: 2
    charts:
      {% for quality in others %}
      - type: SCATTER
        xaxis: {type: METRIC, key: validation_{{ quality }}}
        yaxis: {type: METRIC, key: validation_rate}
        runsCountToCompare: 500
      {% endfor %}
  {% endif %}
  {% endif %}
  {% endfor %}
{% include "trials.yaml" %}
