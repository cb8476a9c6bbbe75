name: Reconstructions
mode: CHART
filter: {{ ("attributes.run_id IN ('" ~ leaders | join("', '") ~ "')" if leaders else "") | tojson }}
# The image grid runs against the list's order, so this puts the winner's picture first.
state: {orderByAsc: true, runListHidden: true}
sections:
  - name: Best runs, best first
    cardHeight: 1000
    charts:
      - {type: IMAGE, imageKeys: [{{ image }}], step: 0, showRunParams: false}
{% include "trials.yaml" %}
