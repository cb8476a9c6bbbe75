# What the views of all trials share: the best first, and only the parameters that vary.
# Controls are left out, since they would outrank the winner and be drawn as trials.
filter: tags.`fsr.role` != 'control'
sort: {{ merit }}
metrics: [validation_rate, test_rate{% for name in others %}, validation_{{ name }}{% endfor %}]
params: {{ searched | tojson }}
