"""What a camera does to its frames after the sensor."""
