"""Predict which microRNAs are linked to which diseases, and validate any such model without leaks.

Names load on first use, so that importing the package is quick; `__init__.pyi` lists them.
"""

import lazy_loader

__getattr__, __dir__, __all__ = lazy_loader.attach_stub(__name__, __file__)
