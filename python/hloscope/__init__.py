"""Opens JAX programs in hloscope, the inspector for XLA's HLO.

hloscope.show(f, x, y)                # the window, on the HLO of f
hloscope.show(f, x, y, passes=True)   # on every pass of XLA's pipeline
hloscope.show(f, x, y, inline="map")  # a picture, in a notebook
"""

from hloscope._programs import HloscopeError
from hloscope._show import Picture, show

__all__ = ["HloscopeError", "Picture", "show"]
