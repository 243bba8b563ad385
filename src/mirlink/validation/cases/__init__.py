"""Case studies: ranked candidates, checked against outside evidence."""

from mirlink.validation.cases.result import CaseStudy
from mirlink.validation.cases.study import case_study

__all__ = ["CaseStudy", "case_study"]
