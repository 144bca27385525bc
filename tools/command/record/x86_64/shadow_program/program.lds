/* The shadow program lies far from where Linux, language runtimes and sanitizers put anything, with
 * or without address randomization, because every other address belongs to the guest. */
ENTRY(tp_program_start)
SECTIONS {
  . = 0x4a7000000000;
  tp_program_first_byte = .;
  . += SIZEOF_HEADERS;
  .note.gnu.build-id : { *(.note.gnu.build-id) }
  .note.gnu.property : { *(.note.gnu.property) }
  . = ALIGN(4096);
  .text : { *(.text*) }
  . = ALIGN(4096);
  .rodata : { *(.rodata*) }
  . = ALIGN(4096);
  .data : { *(.data*) *(.got*) }
  .bss : { *(.bss*) . = ALIGN(4096); tp_program_end_byte = .; }
}
