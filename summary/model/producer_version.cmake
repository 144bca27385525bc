# usage: cmake -DVERSION=... -DSOURCES=... -DOUTPUT=... -P producer_version.cmake
# Writes tp_get_producer_version(), with a digest of the contents of SOURCES.
set(hashes "")
foreach(source ${SOURCES})
  file(SHA256 ${source} hash)
  string(APPEND hashes ${hash})
endforeach()
string(SHA256 digest "${hashes}")
string(SUBSTRING ${digest} 0 8 digest)
file(WRITE ${OUTPUT} "#include \"summary/model/summary.h\"

const char *tp_get_producer_version(void)
{
    return \"${VERSION}+${digest}\";
}
")
