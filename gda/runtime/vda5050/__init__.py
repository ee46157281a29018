"""VDA 5050, the MQTT standard for warehouse vehicles."""
