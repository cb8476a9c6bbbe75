# For a study with several objectives. It is saved anew whenever a sweep ends, since it names the front's runs.
name: Pareto front
mode: CHART
sections:
  - name: The front, on validation
    columns: {{ 2 if pairs | length > 1 else 1 }}
    charts:
      {% for y, x in pairs %}
      - type: SCATTER
        xaxis: {type: METRIC, key: {{ x | tojson }}}
        yaxis: {type: METRIC, key: {{ y | tojson }}}
        runsCountToCompare: 500
      {% endfor %}
filter: {{ ("attributes.run_id IN ('" ~ runs | join("', '") ~ "')") | tojson }}
sort: {{ merit }}
metrics: {{ objectives | tojson }}
params: {{ searched | tojson }}
