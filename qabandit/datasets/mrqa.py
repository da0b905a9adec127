"""The six training domains of the MRQA 2019 shared task (Fisch et al., 2019)."""

from functools import partial

from qabandit.core.dataset import Dataset, Part, Split
from qabandit.datasets.cache import cached, json_lines
from qabandit.datasets.download import download
from qabandit.datasets.options import MrqaDomain, MrqaOptions
from qabandit.reading.labelled import labelled_from_rows
from qabandit.reading.options import LabelledOptions

# The publisher's file name, and the MD5 of its train and its dev file.
FILES: dict[MrqaDomain, tuple[str, str, str]] = {
    "squad": ("SQuAD", "efd6a551d2697c20a694e933210489f8", "05f3f16c5c31ba8e46ff5fa80647ac46"),
    "newsqa": ("NewsQA", "182f4e977b849cb1dbfb796030b91444", "5c188c92a84ddffe2ab590ac7598bde2"),
    "triviaqa": ("TriviaQA-web", "e18f586152612a9358c22f5536bfd32a", "5c9fdc633dfe196f1b428c81205fd82f"),
    "searchqa": ("SearchQA", "612245315e6e7c4d8446e5fcc3dc1086", "9217ad3f6925c384702f2a4e6d520c38"),
    "hotpotqa": ("HotpotQA", "d212c7b3fc949bd0dc47d124e8c34907", "125a96846c830381a8acff110ff6bd84"),
    "nq": ("NaturalQuestionsShort", "e27d27bf7c49eb5ead43cef3f41de6be", "c0347eebbca02d10d1b07b9a64efe61d"),
}


class Mrqa(Dataset[MrqaOptions]):
    def load(self, part: Part) -> Split:
        name, train_md5, dev_md5 = FILES[self.options.domain]
        folder, md5 = ("train", train_md5) if part == "train" else ("dev", dev_md5)
        file = f"{folder}/{name}.jsonl.gz"
        path = cached(f"mrqa/{file}", partial(download, f"{self.options.base_url.rstrip('/')}/{file}", md5))
        return labelled_from_rows(path, json_lines(path), LabelledOptions())
