"""The screen output, for SPI and I2C panels and the Linux framebuffer."""
