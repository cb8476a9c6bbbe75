name: Winner and controls
mode: TABLE
filter: tags.`fsr.role` != 'trial'
sort: tags.`fsr.role`  # backwards, so the winner comes first
metrics: [test_rate, test_rate_low, test_rate_high, validation_rate{% for name in others %}, test_{{ name }}{% endfor %}]
params: []
sections:
  - name: On the test probes
    columns: 2
    charts:
      - {type: BAR, metricKey: test_rate}
      {% for name in others %}
      - {type: BAR, metricKey: test_{{ name }} }
      {% endfor %}
