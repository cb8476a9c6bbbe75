from .api import best as best
from .api import check as check
from .api import export as export
from .api import paper as paper
from .api import report as report
from .api import reproduce as reproduce
from .api import run as run
from .api import studies as studies
from .api import sweep as sweep
from .api import trials as trials
from .components.domain import Choices as Choices
from .components.domain import Range as Range
from .components.parameters import File as File
from .components.parameters import parameter as parameter
from .degradations.base import Degradation as Degradation
from .errors import InputError as InputError
from .errors import Stopped as Stopped
from .methods.base import Method as Method
from .methods.base import assumed_blur as assumed_blur
from .metrics.base import ImageMetric as ImageMetric
from .metrics.base import Metric as Metric
from .metrics.base import SetMetric as SetMetric
from .model import Model as Model
from .recognizers.base import Recognizer as Recognizer
from .recognizers.embedding import EmbeddingRecognizer as EmbeddingRecognizer
from .results.result import Result as Result

__version__: str
