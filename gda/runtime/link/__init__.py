"""The link to an MQTT broker: its connection, its security, and what it does under a flood."""
