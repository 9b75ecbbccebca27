# make            the programs, and a plugin for each LLVM found
# make setup      install what the build needs (Debian 12, as root or through sudo)
# make demo       set up, then show a reduction that is wrong without the plugin and right with it
# make test       set up, then run every test; needs no GPU
# make test-gpu   run the cases on this machine's GPU; with no GPU they are reported as skipped
# make lint       set up, then run the formatters' checks and the linters
# make bench      time stock clang, the plugin and CUB on this machine's GPU (needs nvcc)
#                 make bench-compile measures what the plugin adds to compile time and memory, and how that grows
# make install    copy a relocatable tree to $(DESTDIR)$(PREFIX); make uninstall removes it
# make dist       write a tarball and a .deb to dist/
# make plugin-N   only the plugin for LLVM N

PREFIX ?= /usr/local
# Passed through the environment, so that they may hold spaces and quotes.
export PREFIX DESTDIR
# rustup's cargo, for shells that have not read its profile yet.
export PATH := $(PATH):$(HOME)/.cargo/bin

.NOTPARALLEL:
.PHONY: all setup demo test test-gpu lint bench bench-compile install uninstall dist clean

all:
	@scripts/build.sh

plugin-%:
	@scripts/build.sh $*

setup:
	@scripts/setup.sh build

demo: setup
	@scripts/build.sh 19 programs
	@scripts/demo.sh

test:
	@scripts/setup.sh test
	@scripts/build.sh
	@scripts/test.sh

test-gpu: setup
	@scripts/build.sh 19 programs
	@scripts/test-gpu.sh

lint:
	@scripts/setup.sh lint
	@scripts/lint.sh

bench: setup
	@scripts/build.sh 19
	@bench/run.py build target/bench
	@bench/run.py measure target/bench

bench-compile: setup
	@scripts/build.sh 19
	@bench/compile_time.py --json target/compile-time.json

install: all
	@scripts/install.sh

uninstall:
	@scripts/install.sh --remove

dist: all
	@scripts/dist.sh

clean:
	cargo clean
	rm -rf dist
