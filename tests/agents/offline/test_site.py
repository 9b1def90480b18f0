import httpx2
import pytest

from minimal_agents.offline import OfflineSite


@pytest.fixture
def site():
    with OfflineSite() as site:
        yield site


@pytest.fixture
def client(site):
    with httpx2.Client(base_url=site.url, trust_env=False, verify=False) as client:  # plain HTTP: load no CAs
        yield client


def test_every_page_says_that_it_is_a_sample(site, client):
    assert len(site.pages) == 3
    assert all("A sample site" in client.get(f"/{name}").text for name in site.pages)
    assert client.get("/_site.py").status_code == 404


def test_the_catalogue_is_not_in_the_html_and_follows_the_data(site, client):
    assert "History of Tea" not in client.get("/").text
    site.books.append({"title": "Green TEA", "shelf": "Z9", "copies": 1})
    assert [book["shelf"] for book in client.get("/books?q=tea").json()] == ["B4", "C1", "Z9"]
    assert site.requests == ["/", "/books?q=tea"]


def test_a_reservation_takes_a_copy_while_one_is_left(site, client):
    assert [client.post("/reserve", content="茶的故事").status_code for _ in range(2)] == [200, 409]
    assert site.reservations == ["茶的故事"]
