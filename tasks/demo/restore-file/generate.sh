# Makes site/ and backup.tar. Since the backup, the site has lost its settings and taken another order.
set -e
mkdir -p site/data
printf '[site]\ntitle = Seed exchange\npage_size = 25\n' >site/settings.ini
printf 'order,item\n1,beans\n2,kale\n' >site/data/orders.csv
tar -cf backup.tar --sort=name --mtime=2024-03-01 --owner=0 --group=0 site
rm site/settings.ini
echo 3,leeks >>site/data/orders.csv
