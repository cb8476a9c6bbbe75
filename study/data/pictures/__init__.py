"""Image and video files, and the people that their paths name."""
