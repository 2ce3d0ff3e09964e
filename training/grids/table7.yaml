# Table 7 of Tayir et al. (2024): region and grid features. Each row extracts its own, so pass --images.
all: {languages: [en, ug], minutes: 60, steps: 400, scores_pictures: true}
rows:
  regions: {backbone: ["facebook/detr-resnet-50:size=224"]}
  grid: {backbone: ["microsoft/resnet-50:grid=7"]}
  both: {backbone: ["facebook/detr-resnet-50:size=224", "microsoft/resnet-50:grid=7"]}
