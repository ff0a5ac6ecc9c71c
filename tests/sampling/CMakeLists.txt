fabricsim_node_test(sampled full-size)
