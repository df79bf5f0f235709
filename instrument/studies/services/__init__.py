# TEMP-ALIAS
from instrument.studies.selectors import find_enrolment as find_enrolment
