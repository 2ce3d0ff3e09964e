from hf_vpummt import VPUMMTConfig, VPUMMTForConditionalGeneration, VPUMMTForPreTraining, VPUMMTProcessor, VPUMMTTokenizer  # noqa
