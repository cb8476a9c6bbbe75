name: Failed trials
mode: TABLE
filter: tags.`fsr.state` = 'failed'
sort: tags.`fsr.reason`
tags: [fsr.reason]
metrics: []
params: {{ searched | tojson }}
