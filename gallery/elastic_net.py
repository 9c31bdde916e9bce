"""An ElasticNetCV: one curve for each l1_ratio, the deciding one in front."""

from sklearn.datasets import make_regression
from sklearn.linear_model import ElasticNetCV

import onese

X, y = make_regression(120, 60, n_informative=8, noise=80, random_state=0)
net = ElasticNetCV(l1_ratio=[0.5, 0.9, 1.0], cv=10).fit(X, y)
onese.plot(net, X, y).save("elastic_net.png", dpi=150)
