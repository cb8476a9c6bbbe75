name: Single runs
mode: TABLE
sort: rate
metrics: {{ (["rate", "rate_low", "rate_high"] + controls + others) | tojson }}
params: {{ varying | tojson }}
sections:
  - name: Rate and quality
    columns: 2
    charts:
      - {type: BAR, metricKey: rate}
      - {type: SCATTER, xaxis: {type: METRIC, key: {{ quality }} }, yaxis: {type: METRIC, key: rate}}
  - name: Reconstructions
    cardHeight: 580
    charts:
      - {type: IMAGE, imageKeys: [{{ image }}], step: 0, showRunParams: false}
