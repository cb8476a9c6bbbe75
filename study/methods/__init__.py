"""The built-in super-resolution methods, by the name that a config gives them."""

METHODS = {
    "nearest": "study.methods.interpolation:Nearest",
    "bilinear": "study.methods.interpolation:Bilinear",
    "bicubic": "study.methods.interpolation:Bicubic",
    "kim": "study.methods.kim:Kim",
    "gunturk": "study.methods.gunturk:Gunturk",
    "pocs": "study.methods.pocs:Pocs",
    "tv": "study.methods.variation:TotalVariation",
    "btv": "study.methods.variation:BilateralTotalVariation",
    "posterior": "study.methods.posterior:Posterior",
}
