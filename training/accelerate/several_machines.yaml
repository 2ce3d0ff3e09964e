# On each machine, pass --machine_rank N and --main_process_ip ADDRESS. All must see the same --out folder.
compute_environment: LOCAL_MACHINE
distributed_type: MULTI_GPU
num_machines: 2
num_processes: 2 # over all machines
main_process_port: 29500
rdzv_backend: static
mixed_precision: "no"
