# What the views of all trials share: the best first, and only the parameters that vary.
sort: {{ merit }}
metrics: [validation_rate, test_rate{{ ", validation_psnr" if has_truth }}]
params: {{ searched | tojson }}
