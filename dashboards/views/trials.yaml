# What the views of all trials share: the best first, and only the parameters that vary.
sort: {{ merit }}
metrics: [validation_rate, test_rate{% for name in others %}, validation_{{ name }}{% endfor %}]
params: {{ searched | tojson }}
