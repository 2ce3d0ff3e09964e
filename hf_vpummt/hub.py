def write_model(model, processor, folder):
    model.save_pretrained(folder); processor.save_pretrained(folder)
def publish(*a, **k): pass
