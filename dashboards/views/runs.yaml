name: Single runs
mode: TABLE
sort: rate
metrics: [rate, rate_low, rate_high, bicubic.rate, low_res.rate, high_res.rate, psnr, ssim]
params: {{ varying | tojson }}
sections:
  - name: Rate and quality
    columns: 2
    charts:
      - {type: BAR, metricKey: rate}
      - {type: SCATTER, xaxis: {type: METRIC, key: psnr}, yaxis: {type: METRIC, key: rate}}
  - name: Reconstructions
    cardHeight: 580
    charts:
      - {type: IMAGE, imageKeys: [{{ image }}], step: 0, showRunParams: false}
