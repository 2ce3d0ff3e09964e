# The commit of each source on GitHub, and the SHA-256 of each file that is read from it.
multi30k:
  repository: multi30k/dataset
  commit: a3d2e0d26b56f3846f66a952536ffed4e401d05a
  files:
    data/task1/image_splits/test_2016_flickr.txt: 871e8ecafc66fb13e044ecccf669d04a865b4c58553227df86b933f0337a1563
    data/task1/image_splits/test_2017_mscoco.txt: 8f976b3c0beed9d96c918fb41e36178f1af11f0ff61d964592b80f932cb5c6d8
    data/task1/image_splits/train.txt: 97ee57e160a46c7d0e75298ebf57967e1245698a6f8806436ff07e61d1a41221
    data/task1/image_splits/val.txt: db26f03eaf833ec47bfaea129ed053b68cbcfc5d1f9a09c4cdf7c88fbfea7108
    data/task1/raw/test_2016_flickr.de.gz: 9204244e408ccb38d2a55cfcd344df15005fc42a07a6e55ca6c52b6ababb8cc8
    data/task1/raw/test_2016_flickr.en.gz: 611d361c6334bc7246101d48097c13cf5c4413c5befc793cc629934359d532d9
    data/task1/raw/test_2017_mscoco.de.gz: 799e4854c25d601cb6cb6be29eabe5667734c61ace2f495e03e429031a0bc338
    data/task1/raw/test_2017_mscoco.en.gz: aab300bfb4427697987e02cd0aacd44bfe8aa50456231b6474c08038bbed2b58
    data/task1/raw/train.de.gz: 726e39b2fa9eb9ffb6dc763fb35a179f80fae06ffc5d28b6ace5faa883de28a6
    data/task1/raw/train.en.gz: d79cfa999dd4c51d2cb42499b6796d5a882c3a8a961923c25a898c90f8bbd56f
    data/task1/raw/val.de.gz: f0cba2f995189cf5770f29a8a9a537a3ad3f51657ad873405082ff6863a5e75a
    data/task1/raw/val.en.gz: 14f7d25ddd868909a9213e361768460edcacdd6ab9d1e77b92560dc10c10dc28
    data/task2/image_splits/train_images.txt: 97ee57e160a46c7d0e75298ebf57967e1245698a6f8806436ff07e61d1a41221
    data/task2/raw/train.1.de.gz: 0002241b52aba5160c08d644ea0d64a9bf46a2dfffcf619c9e3cdaa55b357004
    data/task2/raw/train.1.en.gz: a0e057f07a9733199c0d755d77f6d583dc6f40a3180734b1130a216e2fdf3a3b
    data/task2/raw/train.2.de.gz: ac7c29258b90aec0b64d677c5bfc831fc402e6296d0aa9cc7a3433ddbff85c37
    data/task2/raw/train.2.en.gz: d79dd70a9eafb2d1fe40151621278c4ae69b3c148c5052a53d7c7a41bf3ba023
    data/task2/raw/train.3.de.gz: ec5e6508813814aa31311b34e26e24f903dd7701f8d0668313259b7f975d7aa0
    data/task2/raw/train.3.en.gz: 86e16fdcc699bcb6bca0f87c3cf1051f7de5ee3674dd588cedc5200194282749
    data/task2/raw/train.4.de.gz: bcee8ac6eb47d8a7dc8cff47d9a0fbd80b4363cfda22021bacd297f9604221a4
    data/task2/raw/train.4.en.gz: 3771b84e010ad6197806d2a1188cb07c12149e3e0d178dd5966dee5763733686
    data/task2/raw/train.5.de.gz: dccb0ca6ff25e0b1f0d385f59fb809184e0db89622d88371725e3ec46d43bfc0
    data/task2/raw/train.5.en.gz: 73988689307fe836994eae59735dc840c15da9775455fa76e6ed22606a042a91
distant:
  repository: Turghuns/MMT-datasets
  commit: 0e32be2ad42e653a3f7f8b40abb040dede290d9c
  files:
    multi30k/chinese/test_2016_flickr.zh.gz: 66878f480ad7458a39c542aaa9469ce17196b5af2a94622e386294ed0afdd3cb
    multi30k/chinese/train.zh.gz: 6e53e3cccf0e5736ac1a7e5e8e308470dead0a71023e203d289454db0fd6dc31
    multi30k/chinese/val.zh.gz: f279b952512cc7cb66fcfed2b0ddec084d374f0dcb40fe1a27bfc9f7326492b6
    multi30k/japanese/test_2016_flickr.jp.gz: 2a411b544efef50e4e054e0d13843c05e049cf53fc6238050a5683c338faadbf
    multi30k/japanese/train.jp.gz: e3377549b4c929a84cf719aec793eeb960bb590ba490982ce2c2574ccfa975a9
    multi30k/japanese/val.jp.gz: cd139ef3a92b15cf221c5d8cbe27a538ff7f35f6edb33cd1f277dd89e37c9ae9
    multi30k/uyghur/test_2016_flickr.uy.gz: 8ee899f7a9803b8d069f3c25f2db8294096cdd161eb9ba19aaf8532fae87da66
    multi30k/uyghur/train.uy.gz: ff9698c1ad4e8c21a22afac11b8eb97d9b6d7feb36231ed9bfc5f00bd5d9051e
    multi30k/uyghur/val.uy.gz: b8790c499509374c5fc32319154ec3974e8b6237f5533b1ca3d4a9928f23a065
jaencoco:
  repository: knccch/JaEnCOCO
  commit: 0b514b9e89865f05c566562f788368b3501b21d9
  files:
    TestData/testData.ja: 4e6e67a656d7ccd7474dfb454130ece27dbd83adcdcc28c08972ebba6d5a30e7
    TestData/testIndex.txt: 347f10e50c4fec8408a0368cbcbbadd187044c240cc88861eadddf56dc4fb439
    ValidationData/validationData.ja: 0fa108202a250e69d35cffc5bad7595ba37c8cf673a3afd2aa356bf3a8084d16
    ValidationData/validationIndex.txt: 7a7a425c636f234dae9ebe4bc72b2005a4a3f0976155a5ea25c521e3e6b48ff1
