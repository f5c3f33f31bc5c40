"""The study as anyone would write it with transformers: every image at every level.

It takes Inception features too, but no Fréchet distance.
"""

from collections.abc import Sequence
from pathlib import Path

import cv2
import numpy as np
import timm
import torch
from PIL import Image
from transformers import AutoImageProcessor, AutoModelForObjectDetection

PAPER_MM = (0, 0.25, 0.5, 0.75, 1, 1.25, 1.5, 1.75, 2, 2.5, 3, 3.5, 4)
# At this scale DETR fails in the middle of the range, as the paper's detectors do.
LEVELS_PX = tuple(5 * level for level in PAPER_MM)


def sine_kernel(peak_to_peak_px: float) -> np.ndarray:
    path = peak_to_peak_px / 2 * np.sin(np.linspace(0, 2 * np.pi, 4096, endpoint=False))
    reach = int(peak_to_peak_px / 2) + 1
    taps = np.arange(-reach, reach + 1)[:, None]
    return np.maximum(1 - np.abs(taps - path), 0).mean(axis=1, keepdims=True)


def run(paths: list[Path], levels_px: Sequence[float] = LEVELS_PX) -> dict[float, list]:
    """For each level and image the boxes, scores and class names."""
    processor = AutoImageProcessor.from_pretrained("facebook/detr-resnet-50")
    model = AutoModelForObjectDetection.from_pretrained("facebook/detr-resnet-50").eval()
    inception = timm.create_model("inception_v3.tv_in1k", pretrained=True, num_classes=0).eval()
    transform = timm.data.create_transform(**timm.data.resolve_model_data_config(inception))
    levels = {}
    for level in levels_px:
        found = []
        for path in paths:
            sharp = np.array(Image.open(path).convert("RGB"))
            image = Image.fromarray(cv2.filter2D(sharp, -1, sine_kernel(level)))
            with torch.inference_mode():
                outputs = model(**processor(images=image, return_tensors="pt"))
                inception(transform(image)[None])
            (result,) = processor.post_process_object_detection(outputs, 0.0, [sharp.shape[:2]])
            names = [model.config.id2label[label] for label in result["labels"].tolist()]
            found.append([result["boxes"].tolist(), result["scores"].tolist(), names])
        levels[level] = found
    return levels
