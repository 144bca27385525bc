# An ordinary makefile, which knows nothing of thinprof: make CC="thinprof cc ... -- clang-22"
objects = limit.o main.o mixer.o waves.o

synth: $(objects)
	$(CC) $(CFLAGS) $(LDFLAGS) $(objects) -o $@

$(objects): synth.h
-include $(objects:.o=.d)

clean:
	rm -f synth $(objects) $(objects:.o=.d)

.PHONY: clean
