"""The recognisers, by the name that a config gives them."""

RECOGNIZERS = {
    "eigenfaces": "study.recognizers.eigenfaces:Eigenfaces",
    "fisherfaces": "study.recognizers.fisherfaces:Fisherfaces",
    "gaussian": "study.recognizers.gaussian:Gaussian",
}
