"""The commands around the gate. They use the core, and the core never imports them."""
