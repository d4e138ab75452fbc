from weldlens.cli.main import app

app(prog_name="weldlens")
