weft_add_conformance_test(rma SOURCES failures.c gin.c main.c refusals.c signals.c suite.c transfers.c)
weft_register_cases(rma.message-on-shm PROGRAM rma SETTINGS WEFT_NET=shm WEFT_RMA=message)
