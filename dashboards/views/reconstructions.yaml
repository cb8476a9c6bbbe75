name: Reconstructions
mode: CHART
shown: FIRST_10_RUNS
sections:
  - name: The ten best runs; click a picture to enlarge it
    cardHeight: 900
    charts:
      - {type: IMAGE, imageKeys: [{{ image }}], step: 0, showRunParams: false}
{% include "trials.yaml" %}
