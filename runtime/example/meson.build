oopvm_example = executable('orders', 'orders.c', dependencies: liboopvm_dep)
install_data('orders.c', install_dir: get_option('datadir') / 'doc' / 'oopscope' / 'examples')
