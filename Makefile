PYTHON ?= python3
VENV := .venv
BIN := $(VENV)/bin
SUDO := $(if $(filter 0,$(shell id -u)),,sudo)

# A virtual screen, what PyMOL and Qt load to draw on it, and THESEUS with its example ensembles.
DEBIAN_PACKAGES := xvfb xauth libgl1 libgl1-mesa-dri libglib2.0-0 libfontconfig1 libdbus-1-3 \
	libxkbcommon-x11-0 libxcb-icccm4 libxcb-image0 libxcb-keysyms1 libxcb-render-util0 \
	libxcb-shape0 libxcb-xinerama0 libxcb-cursor0 libegl1 theseus theseus-examples

.PHONY: install demo test lint benchmark pictures zip

install: $(VENV)/installed

$(VENV)/system: Makefile
	if command -v apt-get >/dev/null && ! dpkg -s $(DEBIAN_PACKAGES) >/dev/null 2>&1; then \
		$(SUDO) apt-get update -qq && $(SUDO) apt-get install -y -qq $(DEBIAN_PACKAGES); fi
	test -x $(BIN)/pip || $(PYTHON) -m venv $(VENV)
	touch $@

# PyMOL finds the menu in a wheel by itself; an editable install needs the link.
$(VENV)/installed: $(VENV)/system pyproject.toml setup.py constraints.txt
	$(BIN)/pip install -q -c constraints.txt -e '.[dev]'
	$(BIN)/pip install -q --no-deps pyfaspr==0.3.1
	ln -sfn "$(CURDIR)/pmg_tk/startup/packpose_menu" $(VENV)/lib/python*/site-packages/pmg_tk/startup/
	touch $@

demo: install
	$(BIN)/pymol -cqy docs/demo.py

# mypy cannot follow the editable install's mapping, so it gets the same layout as links.
lint: install
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	mkdir -p .mypy_path/packpose
	ln -sfn ../../rotamers ../../engine ../../plugin .mypy_path/packpose/
	MYPYPATH=.mypy_path $(BIN)/mypy -p packpose -p training -p benchmarks

test: lint
	$(BIN)/pytest

pictures: install
	XDG_CONFIG_HOME=$$(mktemp -d) xvfb-run -a -s "-screen 0 1600x860x24" $(BIN)/pymol -q docs/pictures.py

# The Plugin Manager takes a zip of exactly one package, so packpose goes inside the loader's.
zip: install
	rm -rf build/zip && mkdir -p dist
	$(BIN)/pip install -q --no-deps --no-compile --target build/zip/packpose_menu/bundled .
	cd build/zip/packpose_menu && mv bundled/pmg_tk/startup/packpose_menu/__init__.py . && rm -r bundled/pmg_tk bundled/bin
	cd build/zip && $(CURDIR)/$(BIN)/python -m zipfile -c $(CURDIR)/dist/packpose_menu.zip packpose_menu

benchmark: install
	$(BIN)/python -m benchmarks
