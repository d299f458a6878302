# make deb: a package for the Debian or Ubuntu release that it is built on.

PACKAGES_deb := dpkg-dev
DEB := redspy_$(VERSION)_amd64.deb
DEB_STAGE := $(BUILD)/deb

.PHONY: deb
deb: all
	@rm -rf $(DEB_STAGE)
	@umask 022 && $(MAKE) -s install DESTDIR=$(DEB_STAGE)/debian/redspy PREFIX=/usr
	@CC='$(CC)' packaging/deb.sh $(DEB_STAGE) $(VERSION) $(DEB)
