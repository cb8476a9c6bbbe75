name: Leaderboard
mode: TABLE
{% include "trials.yaml" %}
